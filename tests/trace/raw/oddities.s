# The program of the raw recordings in this folder. README.md says how they were made.
    .intel_syntax noprefix
    .globl _start

    .macro function name
    .type \name, @function
\name:
    .endm
    .macro end name
    .size \name, . - \name
    .endm
    .macro system number
    mov eax, \number
    syscall
    .endm

    .text
function _start                 # what it does depends on the number of arguments
    mov r15, [rsp + 8]
    mov rax, [rsp]
    cmp eax, 2
    je spawn
    cmp eax, 3
    je child
    cmp eax, 4
    je replace
    call accesses
    call strings
    call fault
    call generate
    call thread
quit:
    xor edi, edi
    system 231
end _start

function spawn
    call generate
    call rewrite
    system 57                   # fork
    test eax, eax
    jz replace
    mov edi, eax
    xor esi, esi
    xor edx, edx
    xor r10d, r10d
    system 61                   # wait4
    jmp quit
end spawn

function replace                # long enough for the tracer to write some of it
    mov edx, 50000
    call before_exec
    push 0
    push r15
    push r15
    push r15
    mov rdi, r15
    mov rsi, rsp
    mov rax, [rsp + 32]
    lea rdx, [rsp + 8 * rax + 48]
    system 59                   # execve
end replace

function before_exec
    mov [rsp - 8], edx
    dec edx
    jnz before_exec
    ret
end before_exec

function child
    mov ecx, 1000
    call work
    jmp quit
end child

function work
    dec ecx
    jnz work
    ret
end work

function accesses
    lea rbx, [rip + data]
    mov rax, [rbx]
    add [rbx + 8], rax          # the register is stored once for all three
    mov rcx, [rip + data + 16]
    cmovz rcx, [rbx + 24]       # and again after this
    mov rdx, [rbx + 32]
    mov [rbx + 8 * rax + 40], rdx
    add rbx, 64
    push qword ptr [rbx]
    pop qword ptr [rbx + 8]
    bsf eax, [rip + data]
    prefetcht0 [rbx + 128]
    clflush [rbx]
    unpcklps xmm0, [rbx]
    vpcmpeqd ymm2, ymm2, ymm2
    vpxor ymm1, ymm1, ymm1
    vpgatherdd ymm0, [rbx + 4 * ymm1], ymm2
    test ebx, ebx
    jz 1f                       # two branches in a row
    js 1f
1:  ret
end accesses

function strings
    xor ecx, ecx
    lea rdi, [rip + data]
    rep stosb
    mov ecx, 3000
    lea rsi, [rip + stack]
    lea rdi, [rip + stack + 4096]
    rep movsb
    mov ecx, 5
    repe cmpsb
    movsq
    ret
end strings

function fault
    mov edi, 11
    lea rsi, [rip + action]
    xor edx, edx
    mov r10d, 8
    system 13                   # rt_sigaction
    mov rcx, [rsp]
    xor eax, eax
    mov ecx, [rax]
resumed:
    ret
end fault

function handler
    lea rax, [rip + resumed]
    mov [rdx + 168], rax
    ret
end handler

function restorer
    system 15                   # rt_sigreturn
end restorer

function generate
    xor edi, edi
    mov esi, 4096
    mov edx, 7
    mov r10d, 0x22
    mov r8, -1
    xor r9d, r9d
    system 9                    # mmap
    mov r14, rax
    mov dword ptr [rax], 0xc3078b48 # mov rax, [rdi]; ret
    mov rdi, rsp
    call r14
    ret
end generate

function rewrite                # the store breaks off this block, as its page holds code
    mov rax, [rsp]
    mov [r14 + 64], rax
    mov rcx, [rip + data]
    mov [rsp - 8], rcx
    movabs rax, 0x8123456789abcdef
    prefetcht0 [rax]            # an address that looks like a timestamp
    ret
end rewrite

function thread
    mov dword ptr [rip + running], 1
    mov edi, 0x250f00           # a thread, whose end clears the word
    lea rsi, [rip + stack + 16384]
    xor edx, edx
    lea r10, [rip + running]
    xor r8d, r8d
    system 56                   # clone
    test eax, eax
    jz helper
    lea rdi, [rip + running]
    xor esi, esi
    mov edx, 1
    xor r10d, r10d
    system 202                  # futex
    ret
end thread

function helper
    mov edi, 15
    lea rsi, [rip + name]
    system 157                  # prctl
    lea rdi, [rip + pause]
    xor esi, esi
    system 35                   # nanosleep
    mov ecx, 9000
    call work
    xor edi, edi
    system 60
end helper

    .data
action: .quad handler, 0x04000004, restorer, 0
pause: .quad 0, 5000000
name: .asciz "helper"
    .bss
    .balign 64
data: .zero 256
running: .zero 64
stack: .zero 16384
