"""The api's entry point: `python -m wakeful_api`."""

from wakeful.foundation.gc_tuning import quick_imports


def main() -> None:
    with quick_imports():
        from wakeful.runtime.main_loop import run
        from wakeful_api.service import serve

    run("api", serve)


if __name__ == "__main__":
    main()
