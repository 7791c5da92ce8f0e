"""Each analysis has its own module. This table imports none of them, so that `--help` can list it."""

from typing import NamedTuple


class Analysis(NamedTuple):
    question: str
    origin: str


ANALYSES = {
    "concept-gap": Analysis("Do unfamiliar words lower accuracy?", "EVIDENT, Figure 3a"),
    "visual-gap": Analysis("Does unfamiliar footage lower accuracy?", "EVIDENT, Figures 3b, 6, 7, Table 3"),
    "perturbation": Analysis("Does the model rely on the true moment's frames?", "EVIDENT, Figure 3c"),
    "attention": Analysis("What do the query's words attend to?", "EVIDENT, Figures 2a and 2c"),
    "slots": Analysis("Do the slots follow objects?", "EVIDENT, Figures 5 and 10 to 12"),
    "gate": Analysis("Does the gate open on the true moment?", "EVIDENT, Figure 13"),
    "modality": Analysis("Does uncertainty respond to video and text noise?", "DEMR, Table 3 and Figure 5"),
    "uncertainty": Analysis("Is the model less sure when it is wrong?", "DEMR, Figures 3, 6 and 7"),
    "temporal-bias": Analysis("Does the model guess where moments usually are?", "DEMR, Figure 8, Table 5"),
}
