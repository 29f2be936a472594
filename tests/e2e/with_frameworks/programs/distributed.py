import os
import sys

import torch
import torch.distributed as dist
from data import batches
from torch.utils.tensorboard import SummaryWriter

dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 1))
optimizer = torch.optim.SGD(model.parameters(), float(sys.argv[1]))
writer = SummaryWriter("tb") if dist.get_rank() == 0 else None
for step, loss in enumerate(batches(model, optimizer, dist.get_rank())):
    if writer:
        writer.add_scalar("loss", loss, step)
if writer:
    writer.close()
    print("run:", os.getpid())
dist.destroy_process_group()
