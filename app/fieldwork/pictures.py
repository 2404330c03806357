"""Pictures of items and levels. Only their pixels are kept."""

import hashlib
from io import BytesIO

from PIL import Image, ImageOps
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.fieldwork.rows import PictureRow, SurveyRow
from app.fieldwork.setup import subjects_of
from app.fieldwork.surveys import exercise_of
from app.settings import MEGABYTE
from menusim.core.errors import refusal
from menusim.core.names import position_of

FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
MAX_MB, MAX_MEGAPIXELS = 20, 64
STORED_SIZE = (640, 640)


def reencoded(data: bytes) -> bytes:
    too_large = refusal(f"A picture can have at most {MAX_MB} MB and {MAX_MEGAPIXELS} megapixels.", "picture")
    if len(data) > MAX_MB * MEGABYTE:
        raise too_large
    try:
        with Image.open(BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 10**6:
                raise too_large
            image.draft(None, STORED_SIZE)
            pixels = ImageOps.exif_transpose(image).convert("RGBA")
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise too_large from error
    except (OSError, SyntaxError, ValueError) as error:
        raise refusal("This is not a whole JPEG, PNG, WebP or GIF picture.", "picture") from error
    pixels.thumbnail(STORED_SIZE)
    pixels.info.clear()
    pixels.save(file := BytesIO(), "WEBP")
    return file.getvalue()


def store_picture(session: Session, survey: SurveyRow, subject: str, data: bytes) -> str:
    """Returns the subject as the design spells it."""
    keys = [each.key for each in subjects_of(exercise_of(survey).design) if each.takes_picture]
    subject, data = keys[position_of(subject, keys, "an item or a level of the design", "subject")], reencoded(data)
    session.merge(PictureRow(survey_id=survey.id, subject=subject, digest=hashlib.sha256(data).hexdigest(), data=data))
    return subject


def picture_paths(session: Session, survey: SurveyRow) -> dict[str, str]:
    """By subject."""
    rows = session.execute(select(PictureRow.subject, PictureRow.digest).filter_by(survey_id=survey.id))
    return {subject: f"{survey.path}/pictures/{digest}" for subject, digest in rows}
