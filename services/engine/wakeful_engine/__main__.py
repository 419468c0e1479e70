"""The entry point of the engine process."""

from wakeful.foundation.gc_tuning import quick_imports


def main() -> None:
    with quick_imports():
        from wakeful.runtime.main_loop import run
        from wakeful_engine.service import serve

    run("engine", serve)


if __name__ == "__main__":
    main()
