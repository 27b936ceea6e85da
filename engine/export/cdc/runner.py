"""Runs a job. Structured Streaming finds what is new, and each micro-batch commits its rows with its position."""

import argparse
import json
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from .expressions import RIVAL, Stop, find, parse_columns
from .feed import Feed
from .progress import CHANGED_MIDWAY, AtExport, Progress
from .sidecar import Sidecar

# What the job's meaning rests on, whatever the cluster's defaults are.
SETTINGS = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.caseSensitive": "false",
    "spark.sql.variable.substitute": "false",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
}


@dataclass
class CatalogTable:
    """A table or view in Spark's own catalog."""

    name: str

    def read(self, spark):
        return spark.table(self.name)


@dataclass
class Job:
    # A pipeline's position is saved under this name.
    name: str
    target: Any
    # What the query reads, by the names that it uses.
    inputs: dict[str, Any] = field(default_factory=dict)
    query: str = ""
    write: Any = None
    # Queries that find a delete which has only its key, and which a filter would therefore drop.
    dropped_deletes: list[str] = field(default_factory=list)
    # The input that is read batch by batch. Without one, the job reads everything once.
    stream: str = ""
    at_export: AtExport = field(default_factory=AtExport)
    time_zone: str = "UTC"

    def main(self):
        parser = argparse.ArgumentParser(prog="spark-submit job.py")
        if self.stream:
            parser.add_argument("--continuous", action="store_true", help="keep going until stopped")
            parser.add_argument("--interval", type=int, default=0, help="the least seconds between batches")
        options = parser.parse_args()
        spark = SparkSession.builder.appName(self.name).config(map=self._session_settings()).getOrCreate()
        try:
            self.run(spark, **vars(options))
        except Stop as reason:
            sys.exit(f"Stopped: {reason}")
        finally:
            spark.stop()

    def _session_settings(self):
        tables = [self.target, *self.inputs.values()]
        return {name: value for table in tables for name, value in getattr(table, "SETTINGS", {}).items()}

    def run(self, spark, continuous=False, interval=0):
        for name, value in {**SETTINGS, "spark.sql.session.timeZone": self.time_zone}.items():
            spark.conf.set(name, value)
        try:
            self._prepare(spark)
            if self.stream:
                self._follow(spark, {"processingTime": f"{interval} seconds"} if continuous else {"availableNow": True})
            else:
                self._run_once(spark)
        except PySparkException as error:
            if error.getCondition() != "USER_RAISED_EXCEPTION":
                raise
            raise Stop(error.getMessageParameters()["errorMessage"]) from None

    def _run_once(self, spark):
        sidecar = self._sidecar(spark)
        commits, changes, counts = self._plan(spark, sidecar)
        commit_all(sidecar, commits, changes, changes)
        print(f"{describe(counts)}.", flush=True)

    def _prepare(self, spark):
        """Makes the table or adds its new columns, unless the job is out of date."""
        self.target.prepare(spark)
        schema = self.target.schema(spark)
        self.write.check_table(schema, self._progress(spark).sidecar if self.stream else self._sidecar(spark))
        self._added = [own.name for own in parse_columns(self.target.columns) if not find(schema, own.name)]
        self.target.add_columns(spark)

    def _feed_formats(self):
        formats = [getattr(source, "format", None) for source in self.inputs.values()]
        return [own for own in formats if hasattr(own, "feed")]

    def _sidecar(self, spark):
        """A change feed orders its events by what the table remembers of it."""
        sidecar = Sidecar(spark, self.target)
        rule_sql = f"{self.query} {self.write.where}" if hasattr(self.write, "keys") else None
        for own in self._feed_formats():
            own.feed = Feed(sidecar, rule_sql)
        return sidecar

    def _name_inputs(self, spark, streamed=None):
        for name, source in self.inputs.items():
            (streamed if name == self.stream else source.read(spark)).createOrReplaceTempView(name)

    def _feed_changes(self):
        formats = self._feed_formats()
        return {"feed": formats[-1].feed.state} if formats else {}

    def _plan(self, spark, sidecar, streamed=None):
        self._name_inputs(spark, streamed)
        if any(not spark.sql(query).isEmpty() for query in self.dropped_deletes):
            raise Stop(
                "A delete carries only its key, and a filter would drop it. Run this batch in Headpond to see which."
            )
        commits, changes, counts = self.write.plan(spark, spark.sql(self.query), self.target, sidecar)
        return commits, {**changes, **self._feed_changes()}, counts

    def _progress(self, spark):
        progress = Progress(self._sidecar(spark), self.name, self.inputs[self.stream], self.at_export)
        self.target.require_not_restored(spark, progress)
        return progress

    def _settled(self, spark):
        """The progress, with no batch left halfway."""
        progress = self._progress(spark)
        if "unfinished" in progress.saved:
            raise Stop(CHANGED_MIDWAY)
        return progress

    def _follow(self, spark, trigger):
        source, progress, failure, batches = self.inputs[self.stream], self._settled(spark), None, 0
        view = f"{self.name}_micro_batch"

        def current():
            return progress

        def write(micro_batch, number):
            nonlocal progress, failure, batches
            try:
                started, token = time.time(), progress.saved["token"]
                progress = self._progress(spark)
                if progress.saved["token"] != token:
                    raise Stop(RIVAL)
                planned = json.loads(Path(checkpoint, "offsets", str(number)).read_text().splitlines()[-1])
                # A micro-batch has a session of its own, in which adaptive execution is off.
                micro_batch.createOrReplaceGlobalTempView(view)
                for batch in source.batches(spark, spark.table(f"global_temp.{view}"), current, planned):
                    progress = self._commit(spark, progress, batch, started)
                    started, batches = time.time(), batches + 1
            except Exception as error:
                failure = error
                raise Stop("The batch failed.") from None

        # The table holds the position, so Spark's own checkpoint lasts for one run only.
        with tempfile.TemporaryDirectory(prefix="headpond-") as checkpoint:
            writer = source.follow(spark, progress).writeStream.foreachBatch(write).trigger(**trigger)
            try:
                writer.option("checkpointLocation", Path(checkpoint).as_uri()).start().awaitTermination()
            except PySparkException as error:
                raise failure or error from None
        if batches == 0:
            print("Nothing new, so nothing was committed.", flush=True)

    def _commit(self, spark, progress, batch, started):
        progress.require_still_blank(batch)
        commits, changes, counts = self._plan(spark, progress.sidecar, batch.rows)
        after = progress.after(batch, counts, started, self.target.version(spark), self._added)
        commit_all(progress.sidecar, commits, {**changes, **progress.midway(batch)}, {**changes, **after})
        progress = self._committed(spark, after)
        report(progress, batch, describe(counts))
        return progress

    def _committed(self, spark, changes):
        """The progress after a commit of these changes, which must still be the newest."""
        progress = self._progress(spark)
        if progress.saved["token"] != changes["streams"][self.name]["token"]:
            raise Stop(RIVAL)
        return progress


def report(progress, batch, outcome):
    print(f"Batch {progress.saved['last']['batch']} ({batch.covers}): {batch.records} read, {outcome}.", flush=True)


def commit_all(sidecar, commits, midway, final):
    previous = sidecar.id
    for commit in commits:
        number = sidecar.publish(final if commit is commits[-1] else midway)
        commit(previous, number)
        previous = number


def describe(counts):
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items() if count) or "no row changed"
