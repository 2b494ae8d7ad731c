"""From what the user typed to a location."""

import re
from pathlib import Path
from urllib.parse import unquote

from noria.backup.folder import Folder
from noria.backup.location import Location
from noria.errors import backup as errors

_S3 = re.compile(r"s3://[\w.-]+(/[^?#]*)?")


def locate(url: str) -> Location:
    """Refusals do not repeat the URL, in case it holds a password."""
    if url.startswith("file:///"):
        return Folder(Path(unquote(url.removeprefix("file://"))))
    if url and "://" not in url:
        return Folder(Path(url))
    if not _S3.fullmatch(url) or re.search(r":.*:.*@", url):
        raise errors.BAD_LOCATION(
            "give a folder or s3://bucket/prefix, with credentials in the AWS_* variables"
        )
    try:
        from noria.backup.bucket import Bucket
    except ModuleNotFoundError:
        raise errors.BAD_LOCATION(
            "S3 needs an extra: pip install '.[s3]' in Noria's clone"
        ) from None
    return Bucket(url)
