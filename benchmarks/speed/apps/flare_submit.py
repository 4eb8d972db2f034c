"""Submit a job once every site has joined: python -m flare_submit ADMIN_KIT JOB"""

import os
import sys
import time
from pathlib import Path

from nvflare.fuel.flare_api.flare_api import new_secure_session

if __name__ == "__main__":
    kit, job = sys.argv[1:]
    session = new_secure_session(Path(kit).name, kit, timeout=60)
    while len(session.get_system_info().client_info) < int(os.environ["SPEED_SITES"]):
        time.sleep(0.1)
    session.submit_job(job)
    session.close()
