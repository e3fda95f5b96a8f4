"""The nightly job, its steps and its reports."""
