"""What a panel's link brings, and the addresses that send a respondent back."""

import re
from typing import Annotated
from urllib.parse import parse_qsl, quote

from pydantic import AfterValidator, Field, StringConstraints

from app.web.dependencies import Body

LONGEST_VARIABLE = 200
_NAME = r"[A-Za-z0-9_.-]{1,50}"
# The host is spelt out, so nothing that a link brings can change it.
_ADDRESS = re.compile(rf"https?://(\w[\w.-]*|\[[0-9a-fA-F:]+\])(:\d{{1,5}})?([/?#]([^\s{{}}\\]|\{{{_NAME}\}})*)?")

Parameter = Annotated[str, StringConstraints(strip_whitespace=True, pattern=f"^{_NAME}$")]


def _web_address(address: str) -> str:
    if not (_ADDRESS.fullmatch(address) and address.isprintable()):
        raise ValueError(
            "Enter an address such as https://panel.example/done?id={id}, with braces only after the host."
        )
    return address


Address = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(_web_address)]


class Redirects(Body):
    """{id} stands for the panel's id, and any other name in braces for that parameter of the link."""

    complete: Address | None = None
    screened_out: Address | None = Field(None, description="Also for those who do not consent")
    full: Address | None = Field(None, description="Also when the survey is closed")


class Link:
    """The parameters of a respondent's link. Their names count in any case, and the first of a name counts."""

    def __init__(self, query: str, id_parameter: str) -> None:
        self._values = {name.casefold(): value.strip() for name, value in reversed(parse_qsl(query.removeprefix("?")))}
        self.panel_id = self[id_parameter]

    def __getitem__(self, name: str) -> str:
        return self._values.get(name.casefold(), "")

    def variable(self, name: str) -> str:
        return "".join(filter(str.isprintable, self[name]))[:LONGEST_VARIABLE]

    def filled(self, address: str) -> str:
        def value(found: re.Match[str]) -> str:
            text = self.panel_id if found[1] == "id" else self[found[1]]
            # A browser reads dots alone as a step up the path, however they are escaped.
            return quote(text, safe="") if text.strip(".") else ""

        return re.sub(rf"\{{({_NAME})\}}", value, address)
