"""The product's settings, with Microsoft's addresses replaced by the test's."""

import json
import os

from copilot_ld.settings import *  # noqa: F403

TEAMS_CLOUD = json.loads(os.environ["LOOPBACK_CLOUD"])
