import sys

TORCHRUN = sys.executable, "-m", "torch.distributed.run"
TWO_PROCESSES = *TORCHRUN, "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"
