#include "load/formats/tf/nodes.h"

/* A type that is repeated further back than this is kept twice, which changes no result. */
enum { TYPES_SEARCHED = 64 };

struct tf_graph *tf_graph(struct load *load)
{
    if (load->tf)
        return load->tf;
    struct tf_graph *tf = load->tf = xcalloc_apart(sizeof *tf);
    tf->relay = relay_new(&load->builder.profile->strings, tf);
    tf->builder = &load->builder;
    tf->profile = load->builder.profile;
    tf->profile->conventions =
        (struct conventions){FRAMEWORK_TF1, TRACE_STYLE_TF1, .declared_nodes = true,
                             .flat_ops = true, .whole_figures = true};
    if (!*tf->profile->format)
        tf->profile->format = "tfprof";
    if (!tf->profile->ranks.n)
        builder_rank(tf->builder, "");
    tf->rank = tf->profile->ranks.n - 1;
    vec_push(&tf->output_shapes, 0); /* the empty list */
    return tf;
}

struct tf_node *tf_add_node(struct tf_graph *tf, str_id name, str_id op)
{
    struct site site = {.name = name, .type = op, .flags = SITE_OP};
    vec_push(&tf->nodes, (struct tf_node){.site = builder_new_site(tf->builder, &site)});
    vec_extend(&tf->node_of_name, (size_t)name + 1);
    tf->node_of_name.v[name] = tf->nodes.n;
    return &vec_last(&tf->nodes);
}

void tf_add_type(struct tf_graph *tf, const struct tf_node *node, str_id type)
{
    struct site *site = tf_site(tf, node);
    struct trie *lists = &tf->profile->lists;
    if (type == site->type || type == tf->profile->devices.v[site->device].name)
        return;
    for (uint32_t at = site->tags, searched = 0; at && searched < TYPES_SEARCHED; searched++) {
        if (lists->nodes.v[at].label == type)
            return;
        at = lists->nodes.v[at].parent;
    }
    site->tags = trie_child(lists, site->tags, type);
}
