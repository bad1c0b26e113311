# Only on request, so that adding the layer rebuilds no kernel.
require ${@'sonde-kernel.inc' if bb.utils.to_boolean(d.getVar('SONDE_KERNEL_CONFIG')) else ''}
