programs += {'polrt-shim': lean_program + {'sources': files('shim.c')}}
