optim: {lr: 0.1, momentum: 0}
