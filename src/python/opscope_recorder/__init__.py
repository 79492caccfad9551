"""Records a few steps of a PyTorch, JAX or Keras program, with the line that was running.

`opscope run` starts it in every Python process of a command, and `opscope.record()` around a
block. It needs only the standard library.

    process     the start under `opscope run`, its messages and its signal
    session     which steps to record
    steps       what a step is
    tracer      hears from the interpreter which functions and lines run
    lines       the log of lines
    take        one recording; on its own, that of Python alone
    pytorch     a take with PyTorch's profiler
    xla         takes with JAX's and TensorFlow's
"""
