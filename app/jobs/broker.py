"""The Celery connection. A message holds only a job's id, so losing one or getting it twice does no harm."""

import logging
import time
from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery

from app.settings import REDIS_SECONDS

TASK_NAME = "menusim.run_job"
# After a failure, so that a request that queues many jobs waits for one timeout and not for one each.
REST_SECONDS = 5

log = logging.getLogger(__name__)
_resting_until: dict[str, float] = {}


def queue_name(lane: str) -> str:
    return f"menusim.{lane}"


@cache
def celery_app(redis_url: str) -> Celery:
    celery = Celery("menusim", broker=_verifying(redis_url), set_as_current=False)
    celery.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        # Together these keep a busy worker from holding a job that an idle one could run.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "queue_order_strategy": "priority",
            "socket_connect_timeout": REDIS_SECONDS,
            "socket_timeout": REDIS_SECONDS,
            "socket_keepalive": True,
        },
    )
    return celery


def _verifying(redis_url: str) -> str:
    """Kombu accepts any certificate unless the URL says otherwise."""
    url = urlsplit(redis_url)
    if url.scheme != "rediss":
        return redis_url
    return url._replace(query=urlencode({"ssl_cert_reqs": "required"} | dict(parse_qsl(url.query)))).geturl()


def send_job(redis_url: str, job_id: int, lane: str) -> None:
    """A job that cannot be sent waits, and the sweep sends it again."""
    if time.monotonic() < _resting_until.get(redis_url, 0):
        return
    celery = celery_app(redis_url)
    try:
        with celery.connection_for_write(transport_options={"max_retries": 0}) as connection:
            celery.send_task(TASK_NAME, (job_id,), queue=queue_name(lane), connection=connection)
    except Exception as error:
        _resting_until[redis_url] = time.monotonic() + REST_SECONDS
        log.warning("Job %d could not be sent to Redis, and will be sent again: %s", job_id, error)
