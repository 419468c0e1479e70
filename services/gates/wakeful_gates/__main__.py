"""Starts the gates service: `python -m wakeful_gates`."""

from wakeful.foundation.gc_tuning import quick_imports


def main() -> None:
    with quick_imports():
        from wakeful.runtime.main_loop import run
        from wakeful_gates.service import serve

    run("gates", serve)


if __name__ == "__main__":
    main()
