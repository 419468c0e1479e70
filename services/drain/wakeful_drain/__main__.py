from wakeful.collector import quick_imports


def main() -> None:
    with quick_imports():
        from wakeful.service.runner import run
        from wakeful_drain.service import serve

    run("drain", serve)


if __name__ == "__main__":
    main()
