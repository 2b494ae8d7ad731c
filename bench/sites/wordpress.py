"""A blog with two years of posts. Its readers favour the newest, and some leave a comment."""

import json
import shutil
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from bench.harness.php import Php, popular, prose
from tests.servers import HOST, Server

NAME, SIZE, QUICK_SIZE = "WordPress", 2000, 60
PACKAGES = "wordpress", "wordpress-theme-twentytwentyone"
READS = {
    "post": 57,
    "front page": 15,
    "category": 8,
    "tag": 6,
    "month": 4,
    "feed": 4,
    "search": 3,
    "REST API": 3,
}
CATEGORIES, TAGS = 10, 60
SCRIPTS = Path(__file__).with_name("wordpress_scripts")


class Post(NamedTuple):
    name: str
    date: str
    category: int
    tags: tuple[int, int]
    text: str
    comments: tuple[str, str]

    @property
    def month(self) -> str:
        return f"/{self.date[:4]}/{self.date[5:7]}/"


def install(php: Php, server: Server, size: int) -> Path:
    root = php.folder / "wordpress"
    unwanted = shutil.ignore_patterns(".htaccess", "languages", "wp-config.php")
    shutil.copytree("/usr/share/wordpress", root, ignore=unwanted)
    shutil.copy(SCRIPTS / "wp-config.php", root)
    php.environment |= {"BLOG_DATABASE": f"{HOST}:{server.port}", "BLOG_URL": php.url}
    server.run("CREATE DATABASE blog")
    posts = php.folder / "posts.json"
    posts.write_text(json.dumps([post._asdict() for post in reversed(_posts(size))]))
    php.run(SCRIPTS / "install.php")
    php.run(SCRIPTS / "fill.php", posts, str(CATEGORIES), str(TAGS))
    return root


def read(kind: str, random: Random, size: int) -> tuple[str, str]:
    """A page's path, and text that it must have: in a list, the newest post that belongs there."""
    posts = _posts(size)
    post, sought = posts[popular(random, size)], random.choice(posts)
    category, tag = popular(random, CATEGORIES), popular(random, TAGS)
    path, shown = {
        "post": (f"{post.month}{post.name}/", [post]),
        "front page": ("/", posts),
        "category": (f"/category/c{category}/", [p for p in posts if p.category == category]),
        "tag": (f"/tag/t{tag}/", [p for p in posts if tag in p.tags]),
        "month": (post.month, [p for p in posts if p.month == post.month]),
        "feed": ("/feed/", posts),
        "search": (f"/?s=about-{sought.name}", [sought]),
        "REST API": ("/wp-json/wp/v2/posts", posts),
    }[kind]
    return path, f"Title of {shown[0].name}"


def write(php: Php, random: Random, size: int) -> None:
    name, reader = _posts(size)[popular(random, 50)].name, f"reader{random.getrandbits(48)}"
    [post] = json.loads(php.fetch(f"/wp-json/wp/v2/posts?slug={name}", name))
    form = {"author": reader, "email": f"{reader}@example.com", "comment": f"Thanks from {reader}"}
    php.fetch("/wp-comments-post.php", form["comment"], {"comment_post_ID": post["id"], **form})


@cache
def _posts(size: int) -> list[Post]:
    """Newest first."""
    random, posts = Random(0), []
    for age in range(size):
        name, date = f"post{age:04}", datetime(2023, 12, 31) - timedelta(days=729) * age / size
        tags, text = (age % TAGS, random.randrange(TAGS)), f"{prose(random, 250)} about-{name}"
        comments = prose(random, 20), prose(random, 20)
        posts.append(Post(name, f"{date:%F %T}", age % CATEGORIES, tags, text, comments))
    return posts
