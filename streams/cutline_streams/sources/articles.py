"""Completes a story with what its own page says."""

from dataclasses import replace

from cutline_streams.sources.pages import Page, repeats
from cutline_streams.sources.rss import part_id
from cutline_streams.sources.stories import Story


def with_page(story: Story, page: Page, only_reviews: bool) -> Story:
    """An article that is a fact-check keeps none of its captions, since they may be the lie."""
    if story.kind == "review":
        return _illustrated(story, page)
    lead = story.items[0]
    if page.review:
        reviews = [
            replace(
                item, seen_at=item.seen_at or lead.seen_at, stand_ins=item.stand_ins or lead.images
            )
            for item in page.review.items
        ]
        return _illustrated(replace(page.review, key=story.key).with_items(reviews), page)
    if only_reviews:
        return story.with_items([replace(lead, skip="no_review")])
    captioned = [each for each in page.captioned if not repeats(each[1], lead.text)]
    if lead.origin != "post":
        return story
    if not captioned:
        return story.with_items([replace(lead, stand_ins=page.previews)])
    return story.with_items(
        replace(lead, id=part_id(story.key, number), text=text, images=images, origin="archive")
        for number, (images, text) in enumerate(captioned)
    )


def _illustrated(review: Story, page: Page) -> Story:
    """A review seldom names its photo, but its page's preview image often is that photo."""
    items = []
    for item in review.items:
        offered = dict.fromkeys(page.previews + item.stand_ins)
        stand_ins = tuple(image for image in offered if image.url not in review.logos)
        is_logo = (offered or page.has_logo) and not (stand_ins or item.images)
        items.append(
            replace(item, stand_ins=stand_ins, skip=item.skip or ("logo" if is_logo else None))
        )
    return review.with_items(items)
