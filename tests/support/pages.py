"""Every page in every test is served under a strict content security policy."""


def strict_policy(get_response):
    def middleware(request):
        response = get_response(request)
        response.setdefault("Content-Security-Policy", "default-src 'self'")
        return response

    return middleware
