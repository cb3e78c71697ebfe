"""The frameworks that a repository's manifests declare as dependencies."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from cheap_labor.base import file_kinds, files
from cheap_labor.base.errors import UserError

Declared = Iterator[tuple[str, Any]]

_MOST_MANIFESTS = 300
_LARGEST_MANIFEST = 1 << 20
_SAMPLES = re.compile(r"(?:^|/)_*(?:examples?|samples?|fixtures?|tests?|testdata|playground|templates?)_*/")
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*([<>=!~][^;#\\]*)?")

_NPM = (
    "react react-native next vue nuxt svelte @sveltejs/kit @angular/core solid-js preact astro gatsby "
    "@remix-run/react express fastify koa hono @nestjs/core electron expo vite webpack tailwindcss prisma "
    "typescript jest vitest mocha @playwright/test cypress"
)
_PYPI = (
    "django flask fastapi starlette tornado aiohttp pyramid litestar celery sqlalchemy pydantic torch "
    "tensorflow jax streamlit scrapy pytest"
)
_CRATES = "actix-web axum rocket warp tokio tauri bevy leptos yew diesel sqlx clap"
_GO = (
    "github.com/gin-gonic/gin github.com/labstack/echo github.com/gofiber/fiber github.com/go-chi/chi "
    "github.com/spf13/cobra google.golang.org/grpc gorm.io/gorm"
)
_GEMS = "rails sinatra hanami jekyll rspec minitest"
_PACKAGIST = "laravel/framework symfony/framework-bundle slim/slim phpunit/phpunit"


def framework_manifest(root: Path, paths: Iterable[str]) -> list[dict[str, Any]]:
    """Sorted by name. The manifest nearest the root gives the version; a broken one is skipped."""
    manifests = (path for path in paths if posixpath.basename(path) in _READERS)
    own = (path for path in manifests if not file_kinds.is_tooling(path) and not _SAMPLES.search(path))
    found: dict[str, dict[str, Any]] = {}
    for path in sorted(own, key=lambda path: (path.count("/"), path))[:_MOST_MANIFESTS]:
        read, known = _READERS[posixpath.basename(path)]
        try:
            content = files.read_regular(root / path, _LARGEST_MANIFEST)
            declared = list(read(content.decode(json.detect_encoding(content), "replace")))
        except (OSError, UserError, ValueError, TypeError, AttributeError, RecursionError):
            continue
        for name, wanted in declared:
            if name in known.split():
                version = wanted.get("version") if isinstance(wanted, dict) else wanted
                stated = {"version": version.strip()} if version and isinstance(version, str) else {}
                found.setdefault(name, {"name": name, **stated, "confidence": 1})
    return [found[name] for name in sorted(found)]


def _json(text: str) -> Declared:
    manifest = json.loads(text)
    for section in ("dependencies", "devDependencies", "peerDependencies", "require", "require-dev"):
        yield from manifest.get(section, {}).items()


def _requirements(lines: Iterable[Any]) -> Declared:
    matches = (_REQUIREMENT.match(line) for line in lines if isinstance(line, str))
    return ((match[1].lower(), match[2]) for match in matches if match)


def _pyproject(text: str) -> Declared:
    manifest = tomllib.loads(text)
    project = manifest.get("project", {})
    groups = [
        *project.get("optional-dependencies", {}).values(),
        *manifest.get("dependency-groups", {}).values(),
    ]
    for group in (project.get("dependencies", []), *groups):
        yield from _requirements(group)
    poetry = manifest.get("tool", {}).get("poetry", {})
    for group in (poetry, *poetry.get("group", {}).values()):
        yield from ((name.lower(), wanted) for name, wanted in group.get("dependencies", {}).items())


def _cargo(text: str) -> Declared:
    manifest = tomllib.loads(text)
    for table in (manifest.get("workspace", {}), manifest):
        yield from table.get("dependencies", {}).items()


def _go(text: str) -> Declared:
    yield from re.findall(r"^(?:require)?[ \t]+(\S+?)(?:/v\d+)? (v\S+)[ \t\r]*$", text, re.MULTILINE)


def _gemfile(text: str) -> Declared:
    yield from re.findall(r"""^[ \t]*gem[ (]["']([\w-]+)["'](?:, *["']([^"'\n]+)["'])?""", text, re.MULTILINE)


_READERS: dict[str, tuple[Callable[[str], Declared], str]] = {
    "package.json": (_json, _NPM),
    "composer.json": (_json, _PACKAGIST),
    "pyproject.toml": (_pyproject, _PYPI),
    "requirements.txt": (lambda text: _requirements(text.splitlines()), _PYPI),
    "Cargo.toml": (_cargo, _CRATES),
    "go.mod": (_go, _GO),
    "Gemfile": (_gemfile, _GEMS),
}
