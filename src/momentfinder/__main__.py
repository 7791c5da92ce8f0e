"""The program's entry. It imports nothing until it can take Ctrl-C quietly."""


def main() -> None:
    try:
        from momentfinder.cli import app

        app.main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
