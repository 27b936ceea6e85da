"""How far a pipeline has come. It is kept in the target's sidecar, so it commits with the rows."""

import time
import uuid
from dataclasses import dataclass, field
from typing import Any, Optional

from pyspark.sql import DataFrame

from .expressions import Stop, find
from .sidecar import stored_fields

VERSION = 1


@dataclass
class Batch:
    rows: DataFrame
    records: int
    position: Any
    # The position and what was read, for people.
    checkpoint: str
    covers: str
    # How many files or offsets this batch takes, and how many it knows to be waiting.
    consumed: int
    lag: int = 0
    # Files that the position names, with the content of the new ones.
    attachments: dict[str, Optional[list]] = field(default_factory=dict)


class Progress:
    def __init__(self, sidecar, name, source):
        self.sidecar, self.name, self.source = sidecar, name, source
        self.streams = sidecar.content.get("streams", {})
        self.saved = {"version": VERSION, "token": "", "resets": 0, "attachments": [], **self.streams.get(name, {})}
        self.position = self.saved.get("position")
        # Records ever read into the table, by any pipeline. `_position` goes on from here.
        self.counted = max([0, *(other["counted"] for other in self.streams.values())])
        self._require_same_source()

    def _require_same_source(self):
        if self.saved["version"] != VERSION:
            raise Stop("The position is from a newer Headpond. Export the job again.")
        if self.saved.get("source", self.source.identity) != self.source.identity:
            raise Stop(f"The position is in {self.saved['source']}, but the job reads {self.source.identity}.")
        schema = self.source.schema
        for stored in self.saved.get("schema", []):
            if not find(schema, stored["name"]):
                raise Stop(f"The stream has gained the column {stored['name']}. Export the job again.")

    def midway(self, batch):
        """For a commit that holds part of a batch. If the rest never lands, the batch is read again and outranks it."""
        return self._with({"counted": self.counted + batch.records})

    def after(self, batch, counts, started, version):
        for name, content in batch.attachments.items():
            if content is not None:
                self.sidecar.write_json(name, content)
        now = round(time.time() * 1000)
        last = {
            "batch": self.saved.get("last", {}).get("batch", 0) + 1,
            "kind": "read",
            "time": now,
            "millis": now - round(started * 1000),
            "counts": counts,
            **{name: getattr(batch, name) for name in ("covers", "checkpoint", "consumed", "lag", "records")},
        }
        return self._with(
            {
                "source": self.source.identity,
                "position": batch.position,
                "checkpoint": batch.checkpoint,
                "attachments": list(batch.attachments),
                "counted": self.counted + batch.records,
                "schema": stored_fields(self.source.schema),
                "last": last,
                **({} if version is None else {"after": str(version)}),
            }
        )

    def _with(self, changes):
        streams = {**self.streams, self.name: {**self.saved, **changes, "token": str(uuid.uuid4())}}
        return {"streams": streams, "streamFiles": [name for own in streams.values() for name in own["attachments"]]}
