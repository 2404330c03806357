"""The code for each kind of job, as `module:function`. A function takes a `Work`, and is imported on first use."""

KINDS: dict[str, str] = {
    "fit": "worker.fits:run_fit",
}
