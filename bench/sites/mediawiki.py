"""A wiki whose articles share a template and link to each other. Some readers edit one."""

from pathlib import Path
from random import Random

from bench.harness.php import Php, popular, prose
from tests.servers import HOST, Server

NAME, SIZE, QUICK_SIZE = "MediaWiki", 150, 5
PACKAGES = ("mediawiki",)
READS = {
    "article": 62,
    "main page": 10,
    "history": 8,
    "category": 7,
    "recent changes": 6,
    "what links here": 4,
    "search": 3,
}
CATEGORIES = 5
ROOT = Path("/usr/share/mediawiki")
SETTINGS = """
$wgEnableEmail = $wgPingback = $wgUseInstantCommons = false;
$wgRateLimits = [];
$wgJobRunRate = 0;
$wgCacheDirectory = __DIR__ . '/cache';
$wgUploadDirectory = __DIR__ . '/uploads';
$wgDBerrorLog = $wgDebugLogGroups['exception'] = ini_get('error_log');
"""
ANONYMOUS_TOKEN = "+\\"


def install(php: Php, server: Server, size: int) -> Path:
    settings, dump = php.folder / "LocalSettings.php", php.folder / "dump.xml"
    php.environment["MW_CONFIG_FILE"] = str(settings)
    database = f"--dbserver={HOST}:{server.port}", "--dbname=wiki", "--dbuser=root", "--dbpass="
    site = f"--server={php.url}", "--scriptpath=", "--skins=Vector", f"--confpath={php.folder}"
    owner = "--pass=only-for-the-benchmark", "Wiki", "Owner"
    php.run(ROOT / "maintenance/install.php", *database, *site, *owner)
    settings.write_text(settings.read_text() + SETTINGS)
    dump.write_text(_dump(size))
    php.run(ROOT / "maintenance/importDump.php", dump)
    php.run(ROOT / "maintenance/runJobs.php")
    return ROOT


def read(kind: str, random: Random, size: int) -> tuple[str, str]:
    """A page's path, and text that it must have."""
    number, sought = popular(random, size), random.randrange(size)
    title = _title(number)
    page, expected = {
        "article": (title, f"Filed as about{number:04}"),
        "main page": ("Main_Page", "MediaWiki has been installed"),
        "history": (f"{title}&action=history", "Version 2"),
        "category": (f"Category:C{number % CATEGORIES}", title),
        "recent changes": ("Special:RecentChanges", "mw-changeslist"),
        "what links here": (f"Special:WhatLinksHere/{title}", _title((number - 1) % size)),
        "search": (f"Special:Search&fulltext=1&search=about{sought:04}", _title(sought)),
    }[kind]
    return f"/index.php?title={page}", expected


def write(php: Php, random: Random, size: int) -> None:
    edit = {"title": _title(popular(random, size)), "appendtext": f" {prose(random, 1)}"}
    form = {"action": "edit", "format": "json", "token": ANONYMOUS_TOKEN, **edit}
    php.fetch("/api.php", "newrevid", form)


def _title(number: int) -> str:
    return f"Page{number:04}"


def _dump(size: int) -> str:
    random, pages = Random(0), [_page("Template:Filed", "Filed as {{{1}}}.")]
    for number in range(size):
        links = [_title((number + ahead) % size) for ahead in (1, 2, 7, 13)]
        links.append(f"Category:C{number % CATEGORIES}")
        # The search index has an article's own text, and not what its templates expand to.
        word = f"about{number:04}"
        text = f"{{{{Filed|{word}}}}} {prose(random, 200)} {word} [[{']] [['.join(links)}]]"
        pages.append(_page(_title(number), "To be written.", text))
    return f'<mediawiki version="0.11">{"".join(pages)}</mediawiki>'


def _page(title: str, *versions: str) -> str:
    revisions = "".join(
        f"""<revision><timestamp>2023-06-{number:02}T12:00:00Z</timestamp>
        <contributor><username>Owner</username></contributor>
        <comment>Version {number}</comment><text>{text}</text></revision>"""
        for number, text in enumerate(versions, 1)
    )
    return f"<page><title>{title}</title>{revisions}</page>"
