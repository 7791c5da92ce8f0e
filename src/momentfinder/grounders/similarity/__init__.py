from pathlib import Path

DEFAULT_FOLDER = Path(__file__).parent / "default"
