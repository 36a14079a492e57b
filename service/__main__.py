"""The program's entry point: settles what the libraries read as they load, then runs the command line."""

import os


def main() -> None:
    # Patients' data: whatever the program writes is for its own user only.
    os.umask(0o077)
    # There is a process for each core, and thread pools do not survive a fork.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[variable] = "1"
    from service.cli import run

    run()


if __name__ == "__main__":
    main()
