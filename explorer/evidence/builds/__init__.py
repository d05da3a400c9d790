"""Why a build failed when no test did: build errors, the machine's faults and the failed step."""
