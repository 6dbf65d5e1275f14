# The protocol's worker for an adapter in R:
#
#     boostcheck run --command "Rscript worker.R gbm/adapter.R"
#
# The adapter defines VERSION, FUNCTIONS (the `functions` of the reply to `hello`, without
# `settings`) and one R function for each. A function returns a list of the model's methods.

signal_error <- function(kind, message) stop(errorCondition(message, class = kind))

# Evaluate a call to the library. An R error is its way to reject an input.
call_library <- function(expression) {
  tryCatch(suppressWarnings(expression), error = \(e) signal_error("refused", conditionMessage(e)))
}

# as.numeric reads the strings "NaN" and "Infinity". R's missing value is NA.
decode_vector <- function(values) {
  numbers <- vapply(values, as.numeric, 0)
  replace(numbers, is.nan(numbers), NA)
}

decode_rows <- function(rows) as.data.frame(do.call(rbind, lapply(rows, decode_vector)))

encode_array <- function(values) {
  if (is.matrix(values)) {
    return(lapply(seq_len(nrow(values)), \(row) encode_array(values[row, ])))
  }
  lapply(unname(values), \(value) {
    if (is.finite(value)) value else if (is.na(value)) "NaN" else paste0(value, "inity")
  })
}

models <- new.env()

OPERATIONS <- list(
  hello = function(request) {
    for (name in names(FUNCTIONS)) {
      FUNCTIONS[[name]]$settings <- as.list(setdiff(formalArgs(name), c("X", "y")))
    }
    list(protocol = 1, version = VERSION, functions = FUNCTIONS)
  },
  fit = function(request) {
    params <- lapply(request$settings, \(value) if (is.list(value)) decode_vector(value) else value)
    data <- list(X = decode_rows(request$arguments$X), y = decode_vector(request$arguments$y))
    model <- do.call(request$`function`, c(data, params))
    assign(as.character(request$id), model, models)
    list(methods = as.list(names(model)))
  },
  ask = function(request) {
    method <- models[[as.character(request$model)]][[request$method]]
    if (is.null(method)) signal_error("unsupported", paste("no method", request$method))
    encode_array(method(decode_rows(request$rows)))
  },
  release = function(request) {
    rm(list = intersect(as.character(request$models), ls(models)), envir = models)
  }
)

handle_request <- function(request) {
  tryCatch(
    list(id = request$id, result = OPERATIONS[[request$op]](request)),
    error = function(error) {
      kind <- c(intersect(class(error), c("unsupported", "refused")), "crash")[1]
      list(id = request$id, error = list(kind = kind, message = conditionMessage(error)))
    }
  )
}

source(commandArgs(trailingOnly = TRUE)[1])
input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1)) > 0) {
  sink(stderr())
  reply <- handle_request(jsonlite::parse_json(line))
  sink()
  writeLines(jsonlite::toJSON(reply, auto_unbox = TRUE, digits = I(17), null = "null"))
  flush(stdout())
}
