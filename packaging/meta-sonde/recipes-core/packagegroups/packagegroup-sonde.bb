SUMMARY = "What a device needs to be profiled by Sonde, alone or from a host"

inherit packagegroup

# Sonde needs only a shell from it: no scp and no sftp.
SONDE_SSH_SERVER ?= "${@bb.utils.contains('EXTRA_IMAGE_FEATURES', 'ssh-server-openssh', 'openssh-sshd', 'dropbear', d)}"

RDEPENDS:${PN} = "sonde-collector ${SONDE_SSH_SERVER}"
