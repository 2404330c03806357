"""The code for each kind of job, as `module:function`. A function takes a `Work`, and is imported on first use."""

KINDS: dict[str, str] = {
    "design": "worker.designs:run_design",
    "fit": "worker.fits:run_fit",
    "import": "worker.imports:run_import",
}
