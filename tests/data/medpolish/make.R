# Run `Rscript make.R` in this folder. All values are simulated; only base R is needed.
set.seed(1)
sizes <- rep(c(1, 2, 3, 4, 7, 11), 4)
gene <- rep(sprintf("G%02d", seq_along(sizes)), sizes)
n <- 16
level <- matrix(rnorm(length(sizes) * n, 8), length(sizes))[rep(seq_along(sizes), sizes), ]
raw <- signif(2^(level + rnorm(length(gene)) + 0.3 * rt(length(gene) * n, 4)), 8)
dimnames(raw) <- list(sprintf("P%03d", seq_along(gene)), sprintf("S%02d", 1:n))
metrics <- data.frame(degradation = round(rnorm(n, 2), 3), median = round(rnorm(n, 200, 40), 1))
rownames(metrics) <- colnames(raw)

reference <- 1:12
target <- rowMeans(apply(raw[, reference], 2, sort))
logged <- log2(apply(raw, 2, function(x) quantile(target, (rank(x) - 1) / (length(x) - 1))))
rows <- split(seq_along(gene), gene)
effect <- unlist(lapply(rows, function(own) {
  medpolish(logged[own, reference, drop = FALSE], trace.iter = FALSE)$row
}))
genes <- t(sapply(rows, function(own) apply(logged[own, , drop = FALSE] - effect[own], 2, median)))
slopes <- coef(lm(t(genes[, reference]) ~ ., metrics[reference, ]))[-1, ]
corrected <- genes - t(scale(metrics, colMeans(metrics[reference, ]), FALSE) %*% slopes)

store <- function(x, name) write.table(x, name, sep = "\t", quote = FALSE, col.names = NA)
store(data.frame(raw, gene, effect = round(unname(effect), 11)), "probes.tsv")
store(metrics, "metrics.tsv")
store(round(genes, 11), "genes.tsv")
store(round(corrected, 11), "corrected.tsv")
writeLines(R.version.string, "version.txt")
