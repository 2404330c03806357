"""The Celery connection. A message holds only a job's id, so losing one or getting it twice does no harm."""

import logging
from functools import cache

from celery import Celery

TASK_NAME = "menusim.run_job"

log = logging.getLogger(__name__)


def queue_name(lane: str) -> str:
    return f"menusim.{lane}"


@cache
def celery_app(redis_url: str) -> Celery:
    celery = Celery("menusim", broker=redis_url, set_as_current=False)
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
        broker_transport_options={"queue_order_strategy": "priority", "socket_connect_timeout": 2},
    )
    return celery


def send_job(redis_url: str, job_id: int, lane: str) -> None:
    celery = celery_app(redis_url)
    try:
        with celery.connection_for_write(transport_options={"max_retries": 0}) as connection:
            celery.send_task(TASK_NAME, (job_id,), queue=queue_name(lane), connection=connection)
    except Exception as error:
        log.warning("Job %d could not be sent to Redis, and will be sent again: %s", job_id, error)
