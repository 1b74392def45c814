"""Voila compiles its templates again for every page, while all other viewers wait. Do it once."""

from types import CodeType

import voila.notebook_renderer
from jinja2 import BytecodeCache, Environment
from jinja2.bccache import Bucket
from voila.exporter import VoilaExporter

_compiled: dict[tuple[str, str], CodeType | None] = {}


def compile_templates_once() -> None:
    voila.notebook_renderer.VoilaExporter = _CachingExporter  # Voila has no setting for this class


class _CachingExporter(VoilaExporter):
    def _create_environment(self) -> Environment:
        environment = super()._create_environment()
        environment.bytecode_cache = _InMemory()
        return environment


class _InMemory(BytecodeCache):
    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = _compiled.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        _compiled[bucket.key, bucket.checksum] = bucket.code
