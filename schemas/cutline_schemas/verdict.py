"""The event that Cutline writes for each post that it could read."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field

from cutline_schemas.post import Post

Decision = Literal["out_of_context", "consistent", "inconclusive"]
Reason = Literal["weak_evidence", "no_image", "no_checkable_claim", "unsupported_language"]
ClaimKind = Literal["object", "spatial_temporal", "activity", "relation", "attribute"]
Basis = Literal["pixels", "earlier_post", "archive"]
Standing = Literal["post", "archive", "upheld", "overturned"]
WordsSource = Literal["text", "alt", "link_title", "content_warning", "image"]
Span = tuple[int, int]
Region = tuple[float, float, float, float]


class Source(BaseModel):
    """Where on Kafka a post was read."""

    topic: str
    partition: int
    offset: int


class Photo(BaseModel):
    """A photo as it was judged."""

    url: str | None = None
    path: str | None = None
    sha256: str = Field(description="Of the file's bytes.")
    alt: str | None = None


class JudgedPost(BaseModel):
    """What a moderator needs of the post."""

    text: str
    author_id: str | None = None
    url: str | None = None
    created_at: datetime | None = None
    images: list[Photo]
    public: bool = Field(True, description="If false, show it to no one outside the platform.")
    content_warning: str | None = None
    link_title: str | None = None
    link_url: str | None = None
    revision: str | None = None

    @classmethod
    def of(cls, post: Post, photos: list[Photo]) -> Self:
        fields = {name: getattr(post, name) for name in cls.model_fields}
        return cls(**{**fields, "images": photos})


class Evidence(BaseModel):
    """One term of the score."""

    kind: ClaimKind | Literal["caption", "earlier_use"]
    question: str
    answer: Literal["yes", "no"]
    weight: float = Field(description="In log-odds. A positive weight accuses.")
    span: Span | None = Field(description="A half-open range of code points in the post's text.")
    image: int = Field(description="An index into the post's images.")
    region: Region | None = Field(
        None,
        description="The part of the upright photo that best shows the claim, or else what it "
        "shows instead: left, top, right and bottom, from 0 to 1.",
    )
    rival: str | None = Field(None, description="What the photo clearly looks like instead.")
    source: WordsSource = Field("text", description="Where the post has the words in question.")
    quote: str | None = Field(
        None, description="Those words, if they are not in the post's text. `span` is then null."
    )
    marks: list[Span] = Field(
        [], description="The disputed words: ranges in `quote` if it is set, or else in the text."
    )


class UnverifiedClaim(BaseModel):
    """A claim of the caption that nothing could confirm or refute. It has no weight."""

    kind: ClaimKind
    question: str
    span: Span | None


class EarlierUse(BaseModel):
    """Another post with the same photo."""

    post_id: str
    text: str
    created_at: datetime | None = Field(description="For a live post, the broker's time.")
    trusted: bool = Field(description="From an archive, or reviewed by a moderator.")
    conflict: bool
    standing: Standing = Field(description="A plain post, an archive's, or how it was reviewed.")
    image: int = Field(description="An index into the post's images.")
    publisher: str | None = None
    url: str | None = Field(None, description="Where it was published.")
    photo_url: str | None = None
    place: str | None = Field(None, description="Where its source says that the photo was taken.")
    taken: str | None = Field(None, description="When it says so: an ISO date, month or year.")


class Pipeline(BaseModel):
    """Everything that decides a verdict, apart from the post."""

    fingerprint: str = Field(description="A hash of the other fields.")
    version: str = Field(description="Cutline's release.")
    parser: str
    backbone: str
    answerer: str
    claim_encoder: str | None = Field(None, description="Null if claims are padded as captions.")
    memory: str | None = Field(
        None, description="What compares a caption with earlier ones. Null without the memory."
    )
    finder: str | None = Field(
        None, description="What finds a photo again. Null without the memory."
    )
    ranker: str = Field(description="The method, and a hash of its weights.")
    threshold: float = Field(description="A score from the pixels above this is an accusation.")
    rules: str | None = Field(None, description="A hash of the code and small models that decide.")


class Verdict(BaseModel):
    """The judgement of one post, with its evidence. An alert is a verdict that accuses."""

    schema_version: Literal[1] = 1
    id: str = Field(description="The same for a redelivered post: keep the first.")
    post_id: str
    case_id: str = Field(description="Shared by reposts of one photo with one caption.")
    decided_at: datetime
    post: JudgedPost
    verdict: Decision
    reason: Reason | None = Field(description="Why the verdict is inconclusive.")
    basis: Basis | None = Field(description="What an accusation mainly rests on.")
    score: float | None = Field(
        description="The chance of out-of-context at even prior odds. Null if nothing was checked."
    )
    bias: float | None = Field(description="With the weights, sums to the score's log-odds.")
    explanation: str
    evidence: list[Evidence] = Field(description="Strongest first.")
    earlier_uses: list[EarlierUse] = []
    parser: str | None = Field(description="The parser whose graph the claims came from.")
    pipeline: Pipeline
    source: Source | None = None
    threshold: float | None = Field(None, description="The one that this score was held to.")
    priority: float | None = Field(
        None, description="For an alert: how often alerts of its basis and score are right."
    )
    unverified: list[UnverifiedClaim] = []
    language: str | None = Field(None, description="Of the post's words, as a BCP 47 tag.")
    precision: str | None = Field(None, description="The arithmetic that the models ran in.")
    round: int = Field(0, description="0 for a post's first verdict; more if it is judged again.")
    redriven_from: Source | None = Field(None, description="Where a redriven post first was.")
