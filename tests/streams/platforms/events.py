"""Alerts and retractions as a worker writes them."""

from datetime import UTC, datetime

from cutline_schemas.review import Retraction
from cutline_schemas.verdict import JudgedPost, Pipeline, Verdict

PIPELINE = Pipeline(
    fingerprint="f", version="0", parser="p", backbone="b", answerer="a", ranker="r", threshold=0.9
)


def alert(name, case="c1", post_id=None, explanation="The photo is older.", **post):
    return Verdict(
        id=name,
        post_id=post_id or f"post-{name}",
        case_id=case,
        decided_at=datetime.now(UTC),
        post=JudgedPost(**{"text": f"words of {name}", "images": [], "public": True, **post}),
        verdict="out_of_context",
        reason=None,
        basis="archive",
        score=0.99,
        bias=0,
        explanation=explanation,
        evidence=[],
        parser=None,
        pipeline=PIPELINE,
    )


def retraction(of, cause="overturned"):
    return Retraction(
        id=f"r-{of.id}",
        verdict_id=of.id,
        post_id=of.post_id,
        case_id=of.case_id,
        cause=cause,
        retracted_at=datetime.now(UTC),
    )
