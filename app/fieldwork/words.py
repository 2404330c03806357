"""Every word on a respondent's pages, apart from the design's own names and the background questions."""

from typing import Annotated

from pydantic import Field, StringConstraints

from app.web.dependencies import Body

LONGEST_LINE = 300

Line = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_LINE, pattern=r"^[^\x00]*$")
]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000, pattern=r"^[^\x00]*$")]


class MainWords(Body):
    title: Line = Field("Which would you choose?", title="Title")
    introduction: Prose = Field(
        "You will see a few offers, one after another. Each time, choose as you would with your own money. "
        "There are no right or wrong answers, and you buy nothing.",
        title="Introduction",
    )
    consent: Prose = Field(
        "Your answers and the time that they take are stored for market research. "
        "Taking part is voluntary, and you can stop at any time.",
        title="Consent",
    )
    closing: Prose = Field("Thank you. Your answers have been saved.", title="Closing text")


class MenuWords(Body):
    order_question: Line = Field("What would you order?", title="Question above a menu")
    nothing: Line = Field("I would order nothing", title="Ordering nothing")
    total: Line = Field("Total", title="Total")
    more: Line = Field("One more: {item}", title="Button for one more")
    fewer: Line = Field("One fewer: {item}", title="Button for one fewer")
    requires: Line = Field("Only with {items}", title="An item that requires another")
    excludes: Line = Field("Not with {items}", title="An item that excludes another")
    bundle: Line = Field("Includes {items}", title="A bundle")
    removed: Line = Field("Taken out of your order: {items}", title="An item gave way to another")
    at_least: Line = Field("Choose at least {count}", title="A section's minimum")
    at_most: Line = Field("Choose up to {count}", title="A section's maximum")
    exactly: Line = Field("Choose {count}", title="A section's exact number")
    discount: Line = Field("Order {count} or more of {items} and save {saving}", title="A discount")
    any_item: Line = Field("anything", title="In a discount, any item")
    discount_on: Line = Field(
        "Order {count} or more of {items} and save {saving} on {off}", title="A discount on some items"
    )


class PickOneWords(Body):
    concept_question: Line = Field("Which of these would you choose?", title="Question above the concepts")
    concept: Line = Field("Option {number}", title="A concept's heading")
    none: Line = Field("None of these", title="The none option")


class CommonWords(Body):
    agree: Line = Field("I agree, start", title="Button that gives consent")
    decline: Line = Field("I do not agree", title="Button that refuses consent")
    background: Line = Field("About you", title="Heading of the background questions")
    progress: Line = Field("{task} of {tasks}", title="Progress")
    next: Line = Field("Next", title="Button to the next page")
    unanswered: Line = Field("Please choose an answer.", title="Nothing is chosen")
    saving: Line = Field("Saving your answers. Please keep this page open.", title="The last answers are being sent")
    offline: Line = Field("No connection. Your answers are kept, and will be sent.", title="No connection")
    leave: Line = Field("Continue", title="Link back to the panel")
    screened_out: Line = Field("Thank you. We have no further questions for you.", title="Screened out, or no consent")
    full: Line = Field("Thank you. We already have all the answers that we need.", title="The survey is full")
    paused: Line = Field("This survey is paused. Please come back later.", title="The survey is paused")
    closed: Line = Field("This survey has ended.", title="The survey is closed")
    elsewhere: Line = Field(
        "This link has already been used in another browser. To go on, open it there.", title="The id has been used"
    )
    no_id: Line = Field("This link is incomplete. Please use the one in your invitation.", title="The link has no id")
    no_script: Line = Field("This survey needs JavaScript.", title="JavaScript is off")


class Words(CommonWords, PickOneWords, MenuWords, MainWords):
    """A name in braces is filled in."""
