! The module that programs use. docs/fortran.md describes it.
module libcompute
  use libcompute_abi
  use libcompute_devices
  use libcompute_plans
  use libcompute_requests
  use libcompute_views
  use libcompute_workloads
  implicit none
  private
  public :: compute_report, compute_device, compute_device_info, compute_devices, compute_open
  public :: compute_name, compute_figure, compute_buffer, compute_plan, compute_run, compute_wait
  public :: compute_replace, compute_release
  public :: compute_ok, compute_invalid_argument, compute_unsupported, compute_no_device
  public :: compute_device_error, compute_out_of_memory, compute_build_failed
  public :: compute_check_failed, compute_cancelled, compute_internal_error

  interface compute_release
    module procedure release_device, release_buffer, release_plan
  end interface

@INTERFACES@
contains

@BODIES@
end module
