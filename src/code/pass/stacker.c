#include "code/pass/stacker.h"

#include <stdlib.h>
#include <string.h>

enum {
    FAR_BYTES = 8 << 20, /* no frame is larger */
    FAR_AFTER_JUMP_BYTES =
        32 << 10,           /* a fiber may be entered by a jump, and its stack be the next one down */
    PUSHED_BYTES = 4 << 10, /* a return this little below the top frame takes an address that was pushed */
    STUB_MOST_INSTRS = 3,
    MOST_KEPT = 256, /* others come back by adoption */
    MOST_REVEALED = MOST_DEPTH / 2,
};

static FunctionId function_at(Stacker *stacker, const Move *move, Origin origin_if_unknown) {
    return framer_function(&stacker->framer, move, origin_if_unknown);
}

/* Frames */

static Frame *top(const Stacker *stacker) {
    return ARRAY_LAST(&stacker->stack.frames);
}

static const CodePlace *top_place(const Stacker *stacker) {
    return &stacker->framer.code->functions.at[top(stacker)->function];
}

static void count_call(Stacker *stacker, const Move *move) {
    stacker->called = true;
    stacker->primitive = move->primitive;
}

static void replace_top(Stacker *stacker, FunctionId function) {
    Frame *frame = top(stacker);
    if (frame->function == function)
        return;
    frame->function = function;
    /* A bottom frame that may yet turn out to have callers needs a node of its own. */
    if (stacker->stack.frames.count == 1 && stacker->stack.facts.may_reveal &&
        !framer_is_full(&stacker->framer)) {
        frame->leaf = frame->node = framer_bottom(&stacker->framer, function);
        stacker->stack.facts.may_reveal--;
    } else {
        frame->leaf = frame->node = framer_child(&stacker->framer, frame->parent, function);
        stacker->stack.facts.may_reveal *= stacker->stack.frames.count > 1;
    }
}

static void drop_up_to_slot(Stack *stack, uint64_t slot) {
    while (stack->frames.count > 1 && ARRAY_LAST(&stack->frames)->slot <= slot)
        stack->frames.count--;
}

static uint64_t lowest_slot(const Stack *stack) {
    return stack->frames.count > 1 ? ARRAY_LAST(&stack->frames)->slot : stack->facts.highest_slot;
}

/* How many frames remain if the innermost of that function is the top; 0 if there is none. */
static size_t frames_up_to_function(const Stack *stack, FunctionId function) {
    size_t count = stack->frames.count;
    while (count > 0 && stack->frames.at[count - 1].function != function)
        count--;
    return count;
}

/* Spells */

static Spell *current_spell(const Stacker *stacker) {
    return stacker->noted && stacker->stack.facts.spell
               ? &stacker->noted->spells.at[stacker->stack.facts.spell - 1]
               : NULL;
}

static void begin_spell(Stacker *stacker, Spell spell) {
    if (!stacker->noted || current_spell(stacker))
        return;
    spell.start = stacker->position;
    spell.is_goroutine = stacker->state.ignores_slots;
    ARRAY_PUSH(&stacker->noted->spells, spell);
    stacker->stack.facts.spell = (uint32_t)stacker->noted->spells.count;
    stacker->stack.facts.inherited = spell.target ? (uint32_t)stacker->stack.frames.count : 1;
}

/* Without a key, nobody could ask for a goroutine's frames. */
static void end_spell(Stacker *stacker) {
    Stack *stack = &stacker->stack;
    if (stack->frames.count > 1 && !stack->facts.resumes && !stacker->state.ignores_slots)
        begin_spell(stacker, (Spell){0});
    Spell *spell = current_spell(stacker);
    for (size_t i = stack->facts.inherited; spell && i < stack->frames.count; i++)
        spell->left = stack_link_of(&stacker->noted->left, &stacker->link_places,
                                    (StackLink){spell->is_goroutine ? 0 : stack->frames.at[i].slot,
                                                stack->frames.at[i].return_address, spell->left});
    if (spell)
        spell->end = stacker->position;
    stack->facts.spell = 0;
}

/* After a move that stayed on its stack. */
static void extend_spell(Stacker *stacker, const Move *move, size_t frames_before) {
    Spell *spell = current_spell(stacker);
    StackFacts *facts = &stacker->stack.facts;
    if (!spell)
        return;
    if (move->kind == MOVE_CALL || move->kind == MOVE_RETURN)
        spell->reach = MAX(spell->reach, move->slot);
    spell->returns += move->kind == MOVE_RETURN && frames_before <= facts->inherited;
    facts->inherited =
        (uint32_t)CLAMP(stacker->stack.frames.count - (move->kind == MOVE_CALL), 1, facts->inherited);
}

/* Stacks */

static Stack take_kept(Stacker *stacker, Stack *kept) {
    const Stack taken = *kept;
    memmove(kept, kept + 1, (size_t)(ARRAY_LAST(&stacker->kept) - kept) * sizeof *kept);
    stacker->kept.count--;
    return taken;
}

/* A handler's stack is over once the stack that it interrupted goes on. */
static void switch_stack(Stacker *stacker, Stack next) {
    if (!next.facts.resumes)
        end_spell(stacker);
    if (stacker->stack.frames.count == 0 || stacker->stack.facts.resumes == next.facts.id) {
        ARRAY_FREE(&stacker->stack.frames);
    } else {
        if (stacker->kept.count == MOST_KEPT) {
            Stack oldest = take_kept(stacker, stacker->kept.at);
            ARRAY_FREE(&oldest.frames);
        }
        ARRAY_PUSH(&stacker->kept, stacker->stack);
    }
    stacker->stack = next;
}

static void start_stack(Stacker *stacker, uint32_t resumes) {
    switch_stack(stacker, (Stack){{.id = ++stacker->state.next_stack_id, .resumes = resumes}});
}

/* For a stack that will only come back by adoption. */
static void abandon_stack(Stacker *stacker) {
    const uint32_t resumes = stacker->stack.facts.resumes;
    end_spell(stacker);
    stacker->stack.frames.count = 0;
    start_stack(stacker, resumes);
}

static void forget_stacks(Stacker *stacker) {
    ARRAY_EACH (kept, &stacker->kept)
        ARRAY_FREE(&kept->frames);
    stacker->kept.count = stacker->stack.frames.count = 0;
    start_stack(stacker, 0);
}

typedef enum { KEPT_BY_ID, KEPT_BY_SLOT, KEPT_BY_RETURN_ADDRESS, KEPT_BY_FUNCTION } KeptTest;

static bool fits(const Stack *stack, KeptTest test, uint64_t value) {
    switch (test) {
    case KEPT_BY_ID: return stack->facts.id == value;
    case KEPT_BY_SLOT: return value >= lowest_slot(stack) && value <= stack->facts.highest_slot;
    case KEPT_BY_RETURN_ADDRESS:
        return stack->frames.count > 1 && ARRAY_LAST(&stack->frames)->return_address == value;
    default: return frames_up_to_function(stack, (FunctionId)value) > 0;
    }
}

/* Resumes the latest kept stack that fits, if there is one. */
static bool resume_kept(Stacker *stacker, KeptTest test, uint64_t value) {
    for (size_t i = stacker->kept.count; i-- > 0;) {
        if (fits(&stacker->kept.at[i], test, value)) {
            switch_stack(stacker, take_kept(stacker, &stacker->kept.at[i]));
            return true;
        }
    }
    return false;
}

/* The first frame of an empty stack: a handler's lies above the frame that it interrupted. */
static void begin_stack(Stacker *stacker, const Move *move, bool in_the_middle) {
    const Stack *interrupted =
        stacker->stack.facts.resumes && stacker->kept.count ? ARRAY_LAST(&stacker->kept) : NULL;
    const FunctionId function =
        function_at(stacker, move, in_the_middle && !interrupted ? ORIGIN_INSIDE : ORIGIN_CALLED);
    if (interrupted || !in_the_middle) {
        const Frame below = interrupted ? *ARRAY_LAST(&interrupted->frames) : (Frame){0};
        ARRAY_PUSH(&stacker->stack.frames, frame_above(&stacker->framer, &below, function));
        count_call(stacker, move);
        return;
    }
    stacker->stack.facts.may_reveal = MOST_REVEALED;
    ARRAY_PUSH(&stacker->stack.frames, (Frame){NO_SLOT, .function = NO_FUNCTION, .depth = 1});
    replace_top(stacker, function);
}

/* The call that returns to an address, as a move to it. `inlined` is set to the move that follows that. */
static Move move_to_call(const Stacker *stacker, uint64_t return_address, ModuleId preferred, Move *inlined) {
    const CodeSpan span = program_span(stacker->framer.program, return_address - 1, preferred);
    *inlined = (Move){.target = return_address - 1, .inlined = span.inlined, span.module};
    return (Move){.target = return_address, .function = span.function, span.module};
}

/* Each link is a frame, whose caller is where it returns to. */
static void adopt(Stacker *stacker, const Move *move, LinkId callers) {
    const StackLinks *links = &stacker->known->adopted;
    LinkIds chain = {0};
    stack_chain(links, callers, &chain);
    if (move->kind == MOVE_SWITCH)
        abandon_stack(stacker);
    else
        start_stack(stacker, 0);
    Frame frame = {0};
    StackLink link = {NO_SLOT};
    for (size_t i = chain.count + 1; i-- > 0;) {
        Move inlined = {0};
        const Move place =
            i ? move_to_call(stacker, links->at[chain.at[i - 1] - 1].return_address, move->module, &inlined)
              : *move;
        const uint64_t slot = link.slot ? link.slot : frame.slot - 1;
        frame = frame_above(&stacker->framer, &frame, function_at(stacker, &place, ORIGIN_INSIDE));
        frame.slot = slot;
        frame.return_address = link.return_address;
        frame.leaf = framer_leaf(&stacker->framer, frame.node, &inlined);
        ARRAY_PUSH(&stacker->stack.frames, frame);
        link = i ? links->at[chain.at[i - 1] - 1] : link;
    }
    stacker->stack.facts.highest_slot = chain.count ? links->at[*ARRAY_LAST(&chain) - 1].slot : move->slot;
    ARRAY_FREE(&chain);
}

/* Moves */

static bool is_function_start(const Move *move) {
    return move->function == move->target;
}

/* Makes the top frame that of the target's function. Code without bounds stays with the frame that it is in.
 */
static void arrive(Stacker *stacker, const Move *move) {
    const CodePlace *place = top_place(stacker);
    if (move->function ? move->function == place->address && move->module == place->module
                       : place->origin != ORIGIN_BINARY && place->module == move->module)
        return;
    const bool jumped = move->kind == MOVE_JUMP || move->kind == MOVE_INDIRECT_JUMP;
    replace_top(stacker, function_at(stacker, move, jumped ? ORIGIN_CALLED : ORIGIN_INSIDE));
    if (move->function ? is_function_start(move) : jumped)
        count_call(stacker, move);
}

/* The bottom frame returns, so it had a caller all along. */
static void reveal_caller(Stacker *stacker, const Move *move) {
    stacker->stack.frames.count = 1;
    const NodeId callee = top(stacker)->node;
    const size_t bottoms = stacker->framer.code->bottoms.count;
    top(stacker)->function = NO_FUNCTION;
    replace_top(stacker, function_at(stacker, move, ORIGIN_INSIDE));
    if (stacker->framer.code->bottoms.count == bottoms)
        return;
    Move inlined;
    const bool is_within =
        move_to_call(stacker, move->target, move->module, &inlined).function == move->function;
    const NodeId caller =
        is_within ? framer_leaf(&stacker->framer, top(stacker)->node, &inlined) : top(stacker)->node;
    stacker->framer.code->nodes.at[callee].parent = caller;
}

/* A context switch may jump to a return address; a longjmp or a catch goes to the middle of a function. */
static bool jump_back(Stacker *stacker, const Move *move) {
    Stack *stack = &stacker->stack;
    if (fits(stack, KEPT_BY_RETURN_ADDRESS, move->target) ||
        resume_kept(stacker, KEPT_BY_RETURN_ADDRESS, move->target)) {
        stack->frames.count--;
        return true;
    }
    if (!move->function)
        return false;
    const FunctionId function = function_at(stacker, move, ORIGIN_INSIDE);
    if (!frames_up_to_function(stack, function) && !resume_kept(stacker, KEPT_BY_FUNCTION, function))
        return false;
    stack->frames.count = frames_up_to_function(stack, function);
    return true;
}

static void take_jump(Stacker *stacker, const Move *move) {
    const bool indirect = move->kind != MOVE_JUMP,
               from_stub =
                   stacker->state.called_at && move->position - stacker->state.called_at <= STUB_MOST_INSTRS;
    if (indirect && !is_function_start(move) && jump_back(stacker, move)) {
        arrive(stacker, move);
        return;
    }
    stacker->state.may_have_switched = indirect && !from_stub && is_function_start(move);
    /* Without bounds, a tail call is known by its target having been called, or by coming from a stub. */
    const bool is_tail_call = !move->function && move->target != top_place(stacker)->address &&
                              (framer_was_called(&stacker->framer, move) || (indirect && from_stub));
    if (is_tail_call) {
        replace_top(stacker, function_at(stacker, move, ORIGIN_CALLED));
        count_call(stacker, move);
    } else {
        arrive(stacker, move);
    }
}

/* Makes the current stack the one that a call's slot lies in, with the calling function on top. */
static void find_callers_frame(Stacker *stacker, uint64_t slot) {
    Stack *stack = &stacker->stack;
    const Frame caller = *top(stacker);
    const uint64_t low = lowest_slot(stack), high = stack->facts.highest_slot;
    const uint64_t distance = !high ? 0 : slot > high ? slot - high : slot < low ? low - slot : 0;
    const bool is_far = distance > (stacker->state.may_have_switched ? FAR_AFTER_JUMP_BYTES : FAR_BYTES);
    if ((is_far || (high && slot > high)) && !resume_kept(stacker, KEPT_BY_SLOT, slot) && is_far) {
        /* A fiber that was entered by a jump stands alone; a function that only moved its stack does not. */
        const Frame bottom = stacker->state.may_have_switched
                                 ? frame_above(&stacker->framer, &(Frame){0}, caller.function)
                                 : caller;
        start_stack(stacker, 0);
        ARRAY_PUSH(&stack->frames, bottom);
        top(stacker)->slot = NO_SLOT;
    }
    drop_up_to_slot(stack, slot);
    stack->facts.highest_slot = MAX(stack->facts.highest_slot, slot);
    if (stacker->framer.code->functions.at[caller.function].origin == ORIGIN_BINARY)
        replace_top(stacker, caller.function);
}

static void take_call(Stacker *stacker, const Move *move) {
    if (move->slot)
        find_callers_frame(stacker, move->slot);
    Frame frame = frame_above(&stacker->framer, top(stacker), function_at(stacker, move, ORIGIN_CALLED));
    frame.slot = move->slot ? move->slot : top(stacker)->slot - 1;
    frame.return_address = move->from;
    ARRAY_PUSH(&stacker->stack.frames, frame);
    stacker->state.may_have_switched = false;
    count_call(stacker, move);
}

static void return_by_slot(Stacker *stacker, const Move *move) {
    Stack *stack = &stacker->stack;
    const uint64_t slot = move->slot, low = lowest_slot(stack), high = stack->facts.highest_slot;
    const bool stays = slot >= low && slot <= high;
    if (stays || resume_kept(stacker, KEPT_BY_SLOT, slot)) {
        drop_up_to_slot(stack, slot);
        arrive(stacker, move);
        if (!stays)
            begin_spell(stacker, (Spell){.key = slot, move->target, .was_kept = true});
    } else if (slot < low && low - slot <= PUSHED_BYTES) {
        take_jump(stacker, move);
    } else if (is_function_start(move) || slot < low || stack->frames.count > 1 ||
               (high && slot - high > FAR_BYTES)) {
        const bool leaves_handler = stack->facts.resumes && stack->frames.count == 1;
        if (leaves_handler) { /* for the code that ends it */
            arrive(stacker, move);
            return;
        }
        start_stack(stacker, 0);
        begin_stack(stacker, move, move->function && !is_function_start(move));
        stack->facts.highest_slot = slot;
        begin_spell(stacker, (Spell){.key = slot, is_function_start(move) ? 0 : move->target});
    } else {
        reveal_caller(stacker, move);
        stack->facts.highest_slot = slot;
    }
}

static void return_by_target(Stacker *stacker, const Move *move) {
    Stack *stack = &stacker->stack;
    size_t count = stack->frames.count;
    while (count > 1 && stack->frames.at[count - 1].return_address != move->target)
        count--;
    const bool resumed = count <= 1 && resume_kept(stacker, KEPT_BY_RETURN_ADDRESS, move->target);
    if (count > 1) {
        stack->frames.count = count - 1;
    } else if (!resumed && stack->frames.count == 1) {
        reveal_caller(stacker, move);
    } else if (resumed || !jump_back(stacker, move)) {
        stack->frames.count--;
    }
    arrive(stacker, move);
}

static void take_switch(Stacker *stacker, const Move *move) {
    abandon_stack(stacker);
    ARRAY_PUSH(&stacker->stack.frames,
               frame_above(&stacker->framer, &(Frame){0}, function_at(stacker, move, ORIGIN_INSIDE)));
    if (is_function_start(move))
        count_call(stacker, move);
    begin_spell(stacker, (Spell){.key = move->slot, is_function_start(move) ? 0 : move->target});
}

/* What Go's scheduler does is no part of the goroutine. */
static void park(Stacker *stacker) {
    const FunctionId function = top(stacker)->function;
    abandon_stack(stacker);
    ARRAY_PUSH(&stacker->stack.frames, frame_above(&stacker->framer, &(Frame){0}, function));
}

/* A handler may leave by a call that it has made up, as Go's does to preempt a goroutine. */
static bool is_made_up_call(const Stacker *stacker, const Move *move) {
    return stacker->state.has_resumed && move->kind == MOVE_FALL && is_function_start(move) &&
           stacker->state.ignores_slots && move->function != top_place(stacker)->address;
}

static void take_move(Stacker *stacker, const Move *move) {
    const Adoption *adoption = stacker->state.next_adoption < stacker->known->adoptions.count
                                   ? &stacker->known->adoptions.at[stacker->state.next_adoption]
                                   : NULL;
    if (adoption && adoption->position <= move->position &&
        (move->kind == MOVE_RETURN || move->kind == MOVE_SWITCH)) {
        stacker->state.next_adoption++;
        adopt(stacker, move, (LinkId)adoption->callers);
    } else if (move->kind == MOVE_SWITCH) {
        take_switch(stacker, move);
    } else if (stacker->stack.frames.count == 0) {
        begin_stack(stacker, move, true);
    } else if ((move->kind == MOVE_CALL && move->target != move->from) || is_made_up_call(stacker, move)) {
        take_call(stacker, move);
    } else if (move->kind == MOVE_RETURN) {
        (move->slot ? return_by_slot : return_by_target)(stacker, move);
    } else if (move->kind == MOVE_JUMP || move->kind == MOVE_INDIRECT_JUMP) {
        take_jump(stacker, move);
    } else {
        arrive(stacker, move);
    }
}

static void take_event(Stacker *stacker, MoveKind kind) {
    const StackFacts facts = stacker->stack.facts;
    if (kind == MOVE_INTERRUPT && stacker->stack.frames.count) {
        start_stack(stacker, facts.id);
    } else if (kind == MOVE_BREAK) {
        forget_stacks(stacker);
    } else if (kind == MOVE_RESUME && !resume_kept(stacker, KEPT_BY_ID, facts.resumes)) {
        stacker->stack.frames.count = 0; /* what it interrupted was never seen */
        start_stack(stacker, 0);
    }
}

void stacker_move(Stacker *stacker, const Move *given) {
    stacker->called = false;
    if (given->kind == MOVE_INLINED) {
        top(stacker)->leaf = framer_leaf(&stacker->framer, top(stacker)->node, given);
        return;
    }
    Move move = *given;
    stacker->position = move.position;
    if (move.kind >= MOVE_INTERRUPT) {
        stacker->state.has_resumed = move.kind == MOVE_RESUME;
        take_event(stacker, move.kind);
        stacker->state.deferred.kind = move.kind == MOVE_BREAK ? MOVE_FALL : stacker->state.deferred.kind;
        return;
    }
    if (!move.target) {
        stacker->state.deferred = move;
        stacker->state.deferred_stack = stacker->stack.facts.id;
        return;
    }
    if (stacker->state.deferred.kind && stacker->stack.frames.count &&
        stacker->state.deferred_stack == stacker->stack.facts.id) {
        move.kind = stacker->state.deferred.kind;
        move.from = stacker->state.deferred.from;
        move.slot = stacker->state.deferred.slot;
        stacker->state.deferred.kind = MOVE_FALL;
    }
    move.slot = stacker->state.ignores_slots && move.kind != MOVE_SWITCH ? 0 : move.slot;
    const uint32_t stack = stacker->stack.facts.id;
    const size_t frames = stacker->stack.frames.count;
    take_move(stacker, &move);
    if (stacker->stack.facts.id == stack)
        extend_spell(stacker, &move, frames);
    if (stacker->called && stacker->primitive == PRIMITIVE_PARK)
        park(stacker);
    top(stacker)->leaf = top(stacker)->node;
    stacker->state.ignores_slots |= stacker->framer.has_met_go;
    stacker->state.has_resumed = false;
    if (stacker->called)
        stacker->state.called_at = move.position;
    else if (move.kind != MOVE_FALL)
        stacker->state.called_at = 0;
}

/* Starting and stopping */

Stacker stacker_new(Program *program, const Thread *thread, ThreadCode *code) {
    Stacker stacker = {framer_new(program, thread, code), &code->fibers,
                       code->fibers.adoptions.count ? NULL : &code->fibers};
    start_stack(&stacker, 0);
    return stacker;
}

void stacker_free(Stacker *stacker) {
    stacker->noted = NULL;
    forget_stacks(stacker);
    ARRAY_FREE(&stacker->kept);
    framer_free(&stacker->framer);
    map_free(&stacker->link_places);
}

void stacker_save(const Stacker *stacker, uint64_t position) {
    ThreadCode *code = stacker->framer.code;
    ARRAY_PUSH(&code->restarts, (Restart){position, stacker->state, (uint32_t)code->functions.count,
                                          (uint32_t)code->nodes.count, code->saved_stacks.count,
                                          code->saved_frames.count, stacker->kept.count + 1});
    for (size_t i = 0; i <= stacker->kept.count; i++) {
        const Stack *stack = i < stacker->kept.count ? &stacker->kept.at[i] : &stacker->stack;
        ARRAY_PUSH(&code->saved_stacks, stack->facts);
        ARRAY_LAST(&code->saved_stacks)->frame_count = (uint32_t)stack->frames.count;
        ARRAY_EACH (frame, &stack->frames)
            ARRAY_PUSH(&code->saved_frames, *frame);
    }
}

Stacker stacker_restored(Program *program, const Thread *thread, const ThreadCode *known,
                         const Restart *restart, ThreadCode *scratch) {
    Stacker stacker = stacker_new(program, thread, scratch);
    stacker.known = &known->fibers;
    stacker.noted = NULL;
    framer_restore(&stacker.framer, known, restart);
    size_t frame = restart->first_frame;
    for (size_t i = 0; i < restart->stack_count; i++) {
        Stack stack = {known->saved_stacks.at[restart->first_stack + i]};
        while (stack.frames.count < stack.facts.frame_count)
            ARRAY_PUSH(&stack.frames, known->saved_frames.at[frame++]);
        if (i + 1 < restart->stack_count)
            ARRAY_PUSH(&stacker.kept, stack);
        else
            stacker.stack = stack;
    }
    stacker.state = restart->state;
    return stacker;
}
