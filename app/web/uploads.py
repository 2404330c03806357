"""An upload as the readers take it."""

from pathlib import PureWindowsPath

from fastapi import UploadFile

from menusim.tables.sources import File, check_size


def uploaded_name(upload: UploadFile, fallback: str) -> str:
    # Some clients send the whole path.
    return "".join(filter(str.isprintable, PureWindowsPath(upload.filename or "").name))[-200:] or fallback


def uploaded_file(upload: UploadFile, fallback_name: str) -> File:
    name = uploaded_name(upload, fallback_name)
    check_size(name, upload.size or 0)
    return File(name, upload.file.read())
