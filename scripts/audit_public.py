"""Record the audit of someone else's script in results/audit_public.json.

`python -m scripts.audit_public GROUP NAME COMMIT LIBRARY BUGS REPORT`. GROUP is `design` if the
audit was designed on the script, and otherwise `unseen`. BUGS lists the checks that the script
should fail, as read from its source before the audit. REPORT is the audit's JSON.
"""

import json
import sys
from pathlib import Path

from crossing_env._support.writing import write_json
from scripts.provenance import ROOT, made_by

RESULTS = ROOT / "results" / "audit_public.json"


def main(group, name, commit, library, bugs, report_file):
    report = json.loads(Path(report_file).read_text(encoding="utf-8"))
    scripts = json.loads(RESULTS.read_text())["scripts"] if RESULTS.exists() else {}
    scripts[name] = {
        "made_by": made_by("python -m scripts.audit_public"),
        "group": group,
        "commit": commit,
        "library": library,
        "bugs": bugs.split(),
        "method": report["method"],
        "verdicts": {check["name"]: check["verdict"] for check in report["checks"]},
        "crashed": report["error"] is not None,
        "cpu_seconds": report["cpu_seconds"],
    }
    write_json(RESULTS, {"format": 1, "scripts": scripts})


if __name__ == "__main__":
    main(*sys.argv[1:])
