"""The parameters for a query's conditions, which every route that searches takes."""

from typing import Annotated

from fastapi import Depends, Query

from momentfinder.base.conditions import ConditionKeywords


def _parameters(
    without: Annotated[str | None, Query(description="Only where this is not in the picture.")] = None,
    after: Annotated[str | None, Query(description="Only after this has happened in the video.")] = None,
    before: Annotated[str | None, Query(description="Only before this happens in the video.")] = None,
    literal: Annotated[bool, Query(description="Take the sentence as it stands.")] = False,
) -> ConditionKeywords:
    return ConditionKeywords(without=without, after=after, before=before, literal=literal)


GivenConditions = Annotated[ConditionKeywords, Depends(_parameters)]
