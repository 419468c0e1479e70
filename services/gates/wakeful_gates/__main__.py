from wakeful.collector import quick_imports


def main() -> None:
    with quick_imports():
        from wakeful.service.runner import run
        from wakeful_gates.service import serve

    run("gates", serve)


if __name__ == "__main__":
    main()
