"""How the lines begin that a CI service adds to a job's log. The job's programs did not print them."""

_BY_SERVICE = {
    "Travis CI": (
        r"travis_(?:time|fold):(?:start|end):",
        r'The command "[\s\S]{1,2000}?"\s(?:exited with|failed and exited with|failed\. Retrying)',
        r"Done\. Your build exited with \d",
        r"Your build has been stopped\.",
        r"No output has been received in the last \d",
        r"The job exceeded the maximum (?:time limit|log length)",
    ),
    # Cleaning drops `##[error]` and `##[warning]`, since they also mark lines that a program printed.
    "GitHub Actions and Azure Pipelines": (
        r"##\[(?:group|endgroup|section|command|debug|notice|start-action|end-action)\b",
        r"##vso\[",
        r"::(?:group|endgroup)::",
        r"\[command\]/",
        r"(?:Error: )?Process completed with exit code -?\d",
        r"(?:Error: )?The (?:operation was canceled|runner has received a shutdown signal)\.",
        r"(?:Error: )?The (?:job running on (?:runner|agent)|action '[^']{1,200}' has timed out)",
        r"Post job cleanup\.",
        r"Cleaning up orphan processes",
        r"(?:Bash|Cmd\.exe|PowerShell|Script) (?:exited with code '|failed with exit code: )-?\d",
    ),
    "GitLab": (
        r"section_(?:start|end):\d{9}",
        r"ERROR: Job failed(?::| \()",
        r"Cleaning up (?:project directory and )?file based variables",
        r"Uploading artifacts for (?:failed|successful) job",
        r"Running after[_ ]script",
    ),
    "Buildkite": (
        r"\^\^\^ \+\+\+",
        r"~~~ (?::\w+: )?(?:Running|Uploading|Preparing|Cleaning|Stopping) ",
        r"(?:---|\+\+\+|~~~) :[a-z_-]{2,40}: ",
        r"(?:🚨 )?Error: The command (?:exited with status|was interrupted by a signal)",
        r"user command error: ",
    ),
    "Jenkins": (
        r"\[Pipeline\] ",
        r"Build step '[^']{1,200}' (?:marked build as|changed build result)",
        r"Build timed out \(after \d",
        r"ERROR: script returned exit code \d",
        r"Finished: (?:SUCCESS|FAILURE|UNSTABLE|ABORTED)(?!\S)",
    ),
    "TeamCity": (r"##teamcity\[", r"Process exited with code -?\d"),
    "CircleCI": (
        r"Exited with code (?:exit status )?\d",
        r"CircleCI received exit code \d",
        "Too long with no output ",
    ),
    "AppVeyor": (r"Command exited with code -?\d",),
    "AWS CodeBuild": (r"\[Container\] \d{4}/",),
}
FORMS = tuple(form for forms in _BY_SERVICE.values() for form in forms)
