from tests.demr.conftest import no_curves, toy

__all__ = ["no_curves", "toy"]
