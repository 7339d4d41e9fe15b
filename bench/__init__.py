"""The benchmark that scripts/bench runs.

cases says what is measured, contenders runs one side of a case, and report and chart show the
results. peers and check run as processes of their own, so that memory is measured for one job.
"""
