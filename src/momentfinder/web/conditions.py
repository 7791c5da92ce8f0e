"""The parameters for a query's conditions, which every route that searches takes."""

from typing import Annotated

from fastapi import Depends, Query

from momentfinder.base.conditions import ConditionKeywords

Since = Annotated[str | None, Query(description="2025, 2025-06, 2025-06-30 or 2025-06-30T22:00.")]
Until = Annotated[str | None, Query(description="Up to that time, or to the end of that day.")]
Hours = Annotated[str | None, Query(description="Only at these times of day: 22:00-06:00.")]


def _parameters(
    without: Annotated[str | None, Query(description="Only where this is not in the picture.")] = None,
    after: Annotated[str | None, Query(description="Only after this has happened in the video.")] = None,
    before: Annotated[str | None, Query(description="Only before this happens in the video.")] = None,
    literal: Annotated[bool, Query(description="Take the sentence as it stands.")] = False,
    since: Since = None,
    until: Until = None,
    hours: Hours = None,
    zone: Annotated[list[str] | None, Query(description="X0,Y0,X1,Y1, in fractions; repeatable.")] = None,
) -> ConditionKeywords:
    when = ConditionKeywords(since=since, until=until, hours=hours)
    return ConditionKeywords(without=without, after=after, before=before, literal=literal, zone=zone) | when


GivenConditions = Annotated[ConditionKeywords, Depends(_parameters)]
