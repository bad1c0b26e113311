FILESEXTRAPATHS:prepend := "${THISDIR}/files:"
SRC_URI:append = " file://sonde.cfg"
