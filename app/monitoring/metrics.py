"""Prometheus metrics. Those of requests belong to this process, and those of jobs to the whole installation."""

from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.database import now
from app.fits.cache import cached_bytes
from app.jobs.rows import Job, Lane, State

BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2.5, 10, 60)

_registry = CollectorRegistry()
ProcessCollector(registry=_registry)
Gauge("menusim_fit_cache_bytes", "Estimated memory of loaded fits", registry=_registry).set_function(cached_bytes)
_requests = Counter("menusim_requests", "Requests answered", ["route", "status"], registry=_registry)
_seconds = Histogram("menusim_request_seconds", "Time to answer", ["route"], buckets=BUCKETS, registry=_registry)
_jobs = Gauge("menusim_jobs", "Stored jobs", ["state"], registry=_registry)
_waited = Gauge("menusim_longest_wait_seconds", "Age of the oldest waiting job", ["lane"], registry=_registry)


def count_request(route: str, status: int, seconds: float) -> None:
    _requests.labels(route, status).inc()
    _seconds.labels(route).observe(seconds)


def metrics_text(session: Session) -> bytes:
    counts = dict(session.execute(select(Job.state, func.count()).group_by(Job.state)).all())
    for state in get_args(State):
        _jobs.labels(state).set(counts.get(state, 0))
    waiting = select(Job.lane, func.min(Job.created_at)).where(Job.state == "queued").group_by(Job.lane)
    oldest, moment = dict(session.execute(waiting).all()), now()
    for lane in get_args(Lane):
        _waited.labels(lane).set((moment - oldest.get(lane, moment)).total_seconds())
    return generate_latest(_registry)
