"""The entry point of the drain process."""

from wakeful.foundation.gc_tuning import quick_imports


def main() -> None:
    with quick_imports():
        from wakeful.runtime.main_loop import run
        from wakeful_drain.service import serve

    run("drain", serve)


if __name__ == "__main__":
    main()
