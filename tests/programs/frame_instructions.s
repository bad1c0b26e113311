# Call frame instructions and expressions that compilers seldom write, a row for each. x86-64.
        .text
        .globl  every_instruction
every_instruction:
        .cfi_startproc
        .cfi_personality 0x1b, local_start
        .cfi_lsda 0x1b, local_start
local_start:
        nop
        .cfi_escape 0x12, 6, 0x7c               # def_cfa_sf
        nop
        .cfi_escape 0x13, 0x7a                  # def_cfa_offset_sf
        .cfi_escape 0x05, 3, 4                  # offset_extended
        .cfi_escape 0x11, 12, 0x7e              # offset_extended_sf
        .cfi_escape 0x14, 13, 3                 # val_offset
        .cfi_escape 0x15, 14, 0x7d              # val_offset_sf
        .cfi_escape 0x2e, 0x90, 1               # GNU_args_size
        .cfi_offset 200, -64                    # a register that no walk needs
        .skip   100, 0x90
        .cfi_remember_state
        .cfi_register %rip, %rdx
        .cfi_same_value %rbx
        .cfi_def_cfa_register %rsp
        .skip   300, 0x90
        .cfi_remember_state
        .cfi_escape 0x06, 16                    # restore_extended, to the common rule
        .cfi_restore %r12
        .cfi_undefined %r13
        nop
        .cfi_undefined %rip
        nop
        .cfi_restore_state
        nop
        .cfi_restore_state
        nop
        # const1s, const2u, const4s, const8u, consts, constu, bregx, pick, deref_size, bra, skip
        .cfi_escape 0x0f, 39, 0x09, 0xfe, 0x0a, 0, 0x80, 0x0d, 0xfc, 0xff, 0xff, 0xff, 0x0e, 1, 0, 0, 0, 0, 0, 0, 0, 0x11, 0x7b, 0x10, 0x80, 1, 0x92, 7, 0x78, 0x15, 2, 0x94, 4, 0x28, 3, 0, 0x2f, 0xfa, 0xff, 0x96, 0x96
        .cfi_escape 0x10, 6, 2, 0x76, 0x70      # expression
        .cfi_escape 0x16, 15, 3, 0x23, 8, 0x06  # val_expression
        nop
        .cfi_def_cfa %rsp, 8
        .cfi_escape 0x04, 1, 0, 0, 0            # advance_loc4
        nop
        .cfi_def_cfa_offset 16
        nop
        .cfi_escape 0x0b                        # restore_state with none left, so no rule from here on
        ret
        .cfi_endproc

        nop                                     # in no entry

signal_return:
        .cfi_startproc
        .cfi_signal_frame
        nop
        .cfi_escape 0x3f                        # no such instruction
        ret
        .cfi_endproc
